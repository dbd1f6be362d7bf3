// <string.h>, and the little of <ctype.h>, <stdio.h> and <stdlib.h> that needs no state.

DEFINE(void *, memcpy, void *to, const void *from, size_t n) { return __builtin_memcpy(to, from, n); }
DEFINE(void *, memmove, void *to, const void *from, size_t n) { return __builtin_memmove(to, from, n); }
DEFINE(void *, memset, void *to, int byte, size_t n) { return __builtin_memset(to, byte, n); }
DEFINE(void *, mempcpy, void *to, const void *from, size_t n) { return own_memcpy(to, from, n) + n; }
DEFINE(void, bzero, void *to, size_t n) { own_memset(to, 0, n); }

DEFINE(int, memcmp, const uint8_t *a, const uint8_t *b, size_t n) {
  while (n && *a == *b) a++, b++, n--;
  return n ? *a - *b : 0;
}
DEFINE(int, bcmp, const void *a, const void *b, size_t n) { return own_memcmp(a, b, n); }

DEFINE(const void *, memchr, const uint8_t *at, int byte, size_t n) {
  while (n && *at != (uint8_t)byte) at++, n--;
  return n ? at : NULL;
}

DEFINE(size_t, strnlen, const char *text, size_t most) {
  size_t length = 0;
  while (length < most && text[length]) length++;
  return length;
}
DEFINE(size_t, strlen, const char *text) { return own_strnlen(text, SIZE_MAX); }

DEFINE(int, strncmp, const uint8_t *a, const uint8_t *b, size_t n) {
  while (n && *a && *a == *b) a++, b++, n--;
  return n ? *a - *b : 0;
}
DEFINE(int, strcmp, const void *a, const void *b) { return own_strncmp(a, b, SIZE_MAX); }

DEFINE(char *, strcpy, char *to, const char *from) { return own_memcpy(to, from, own_strlen(from) + 1); }
DEFINE(char *, stpcpy, char *to, const char *from) { return own_strcpy(to, from) + own_strlen(from); }

DEFINE(char *, strncpy, char *to, const char *from, size_t n) {
  size_t length = own_strnlen(from, n);
  own_bzero(own_mempcpy(to, from, length), n - length);
  return to;
}

DEFINE(char *, strncat, char *to, const char *from, size_t n) {
  *(char *)own_mempcpy(to + own_strlen(to), from, own_strnlen(from, n)) = 0;
  return to;
}
DEFINE(char *, strcat, char *to, const char *from) { return own_strncat(to, from, SIZE_MAX); }

DEFINE(const void *, strchr, const void *text, int c) { return own_memchr(text, c, own_strlen(text) + 1); }

DEFINE(const char *, strrchr, const char *text, int c) {
  for (size_t end = own_strlen(text) + 1; end--;)
    if (text[end] == (char)c) return text + end;
  return NULL;
}

DEFINE(const void *, strstr, const uint8_t *text, const void *part) {
  for (size_t length = own_strlen(part); own_strncmp(text, part, length); text++)
    if (!*text) return NULL;
  return text;
}

DEFINE(size_t, strspn, const char *text, const char *taken) {
  size_t length = 0;
  while (text[length] && own_strchr(taken, text[length])) length++;
  return length;
}

DEFINE(size_t, strcspn, const char *text, const char *ends) {
  size_t length = 0;
  while (!own_strchr(ends, text[length])) length++;
  return length;
}

DEFINE(const char *, strpbrk, const char *text, const char *wanted) {
  text += own_strcspn(text, wanted);
  return *text ? text : NULL;
}

// The forms of `_FORTIFY_SOURCE`, which imported code may call. `room` is the size of `to`.
#define FITS(size, call) { return (size) > room ? own___chk_fail(), NULL : call; }
DEFINE(void *, __memcpy_chk, void *to, void *from, size_t n, size_t room) FITS(n, own_memcpy(to, from, n))
DEFINE(void *, __memmove_chk, void *to, void *from, size_t n, size_t room) FITS(n, own_memmove(to, from, n))
DEFINE(void *, __mempcpy_chk, void *to, void *from, size_t n, size_t room) FITS(n, own_mempcpy(to, from, n))
DEFINE(void *, __memset_chk, void *to, int byte, size_t n, size_t room) FITS(n, own_memset(to, byte, n))
DEFINE(char *, __strncpy_chk, char *to, char *from, size_t n, size_t room) FITS(n, own_strncpy(to, from, n))
DEFINE(char *, __strcpy_chk, char *to, char *from, size_t room) FITS(own_strlen(from) + 1, own_strcpy(to, from))
DEFINE(char *, __stpcpy_chk, char *to, char *from, size_t room) FITS(own_strlen(from) + 1, own_stpcpy(to, from))
DEFINE(char *, __strncat_chk, char *to, char *from, size_t n, size_t room)
FITS(own_strlen(to) + own_strnlen(from, n) + 1, own_strncat(to, from, n))
DEFINE(char *, __strcat_chk, char *to, char *from, size_t room) { return own___strncat_chk(to, from, SIZE_MAX, room); }

// These are those of the "C" locale.
DEFINE(int, isdigit, int c) { return c >= '0' && c <= '9'; }
DEFINE(int, isupper, int c) { return c >= 'A' && c <= 'Z'; }
DEFINE(int, islower, int c) { return c >= 'a' && c <= 'z'; }
DEFINE(int, isspace, int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
DEFINE(int, isalpha, int c) { return own_isupper(c) || own_islower(c); }
DEFINE(int, isalnum, int c) { return own_isalpha(c) || own_isdigit(c); }
DEFINE(int, isblank, int c) { return c == ' ' || c == '\t'; }
DEFINE(int, iscntrl, int c) { return (c >= 0 && c < ' ') || c == 127; }
DEFINE(int, isprint, int c) { return c >= ' ' && c < 127; }
DEFINE(int, isgraph, int c) { return c > ' ' && c < 127; }
DEFINE(int, ispunct, int c) { return own_isgraph(c) && !own_isalnum(c); }
DEFINE(int, isxdigit, int c) { return own_isdigit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }
DEFINE(int, toupper, int c) { return own_islower(c) ? c - 'a' + 'A' : c; }
DEFINE(int, tolower, int c) { return own_isupper(c) ? c - 'A' + 'a' : c; }

DEFINE(int, puts, const char *text) { return printf("%s\n", text); }
DEFINE(int, putchar, int c) { return printf("%c", c) < 0 ? EOF : (uint8_t)c; }

DEFINE(int, abs, int x) { return x < 0 ? -x : x; }
DEFINE(long, labs, long x) { return x < 0 ? -x : x; }
DEFINE(long, llabs, long x) { return own_labs(x); }
