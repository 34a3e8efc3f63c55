// A multi handle is used after its cleanup.
// spec: curl
// link: -lcurl
// expect: curl_use_after_cleanup
// warnings: none
#include "case.h"
#include "transfer.h"
int main(void) { CURLM *multi = curl_multi_init(); curl_multi_cleanup(multi); curl_multi_perform(multi, &(int){0}); }
