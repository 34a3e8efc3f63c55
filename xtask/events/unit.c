// 1,000 functions, as C or as C++. A large program is made of copies of its object file, with `unit00` renumbered.
// With -DMAIN this is that program's main function, which calls one of them once.
#define TEN(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7) each(n##8) each(n##9)
#define HUNDRED(each, n) \
    TEN(each, n##0) TEN(each, n##1) TEN(each, n##2) TEN(each, n##3) TEN(each, n##4) \
    TEN(each, n##5) TEN(each, n##6) TEN(each, n##7) TEN(each, n##8) TEN(each, n##9)
#define THOUSAND(each) \
    HUNDRED(each, 10) HUNDRED(each, 11) HUNDRED(each, 12) HUNDRED(each, 13) HUNDRED(each, 14) \
    HUNDRED(each, 15) HUNDRED(each, 16) HUNDRED(each, 17) HUNDRED(each, 18) HUNDRED(each, 19)

#ifdef __cplusplus
template <typename Key, typename Value> struct Message { Key key; Value value; };
typedef Message<long, unsigned> Request;
#define IN_UNIT(unit, n, rest) namespace server::unit { long handle_##n rest }
#define CALLED server::unit42::handle_1234
#else
typedef struct { long key; unsigned value; } Request;
#define IN_UNIT(unit, n, rest) long server_##unit##_handle_##n rest
#define CALLED server_unit42_handle_1234
#endif

#ifdef MAIN
IN_UNIT(unit42, 1234, (long id, const Request *request);)

int main(void) {
    Request request = {0, 0};
    return CALLED(0, &request);
}
#else
#define HANDLER(n) IN_UNIT(unit00, n, (long id, const Request *request) { return (id + request->key) * n + request->value; })
THOUSAND(HANDLER)
#endif
