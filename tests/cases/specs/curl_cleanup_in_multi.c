// A handle is cleaned up while it is in a multi handle.
// spec: curl
// link: -lcurl
// expect: none
// warnings: curl_cleanup_in_multi
#include "case.h"
#include "transfer.h"
int main(void) { CURL *easy = transfer(); curl_multi_add_handle(curl_multi_init(), easy); curl_easy_cleanup(easy); }
