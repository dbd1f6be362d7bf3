namespace tuning {
constexpr long most_rounds = 1L << 40;
void overloaded(int);
}
