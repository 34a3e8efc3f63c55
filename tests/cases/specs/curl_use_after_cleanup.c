// The status is asked for after the cleanup.
// spec: curl
// link: -lcurl
// expect: curl_use_after_cleanup
// warnings: none
#include "case.h"
#include "transfer.h"
int main(void) {
    CURL *easy = transfer();
    curl_easy_perform(easy);
    curl_easy_cleanup(easy);
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &(long){0});
}
