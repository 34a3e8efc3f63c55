// Each round of an unrolled loop is a call, also if the first begins where two ways meet.
// rv: event taken(id: i32) = call take(id)
// rv: event given(id: i32) = call give(id)
// rv: property paired { for each id match (taken(id); given(id))* }
// events: taken(0) given(0) taken(1) given(1) taken(10) given(10) taken(11) given(11) taken(12) given(12)
// expect: none
volatile int sink;
int rounds = 2;
static inline void take(int id) { sink = id; }
static inline void give(int id) { sink = -id; }
int main(void) {
    for (int i = 0; i < rounds; i++) { take(i); give(i); }
    for (int i = 10; i < 13; i++) { take(i); give(i); }
}
