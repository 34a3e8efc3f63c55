// The headers are freed as if libcurl had copied them.
// spec: curl
// link: -lcurl
// expect: curl_headers_freed
// warnings: none
#include "case.h"
#include "transfer.h"
int main(void) {
    CURL *easy = transfer();
    struct curl_slist *headers = curl_slist_append(NULL, "Accept: text/plain");
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_slist_free_all(headers);
    curl_easy_perform(easy);
}
