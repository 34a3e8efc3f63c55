// A handle is performed alone while it is in a multi handle.
// spec: curl
// link: -lcurl
// expect: curl_perform_in_multi
// warnings: none
#include "case.h"
#include "transfer.h"
int main(void) { CURL *easy = transfer(); curl_multi_add_handle(curl_multi_init(), easy); curl_easy_perform(easy); }
