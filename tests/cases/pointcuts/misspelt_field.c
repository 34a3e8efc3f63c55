// A field that is not there is said, and its property is not judged on half a story.
// rv: event begun(id: i32) = call begin(job) let id = job.ident
// rv: event ended(id: i32) = call end(id)
// rv: property paired { for each id  match begun(id); ended(id) }
// expect: none
// caveats: `struct job` has no field `ident`
// caveats: its fields are `id`
#include "case.h"
struct job { int id; };
PROBED void begin(struct job *job) { printf("%d\n", job->id); KEEP_FRAME(); }
PROBED void end(int id) { printf("%d\n", id); KEEP_FRAME(); }
int main(void) { begin(&(struct job){1}); end(1); }
