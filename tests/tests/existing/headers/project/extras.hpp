namespace tuning {
constexpr long most_rounds = 1L << 40;
constexpr int depth = 1;
void overloaded(int);
}
constexpr int depth = 64;
constexpr bool is_tuned = true;
