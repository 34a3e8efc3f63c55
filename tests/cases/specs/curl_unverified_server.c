// A transfer with verification turned off.
// spec: curl
// link: -lcurl
// expect: none
// warnings: curl_unverified_server
#include "case.h"
#include "transfer.h"
int main(void) { CURL *easy = transfer(); curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L); curl_easy_perform(easy); }
