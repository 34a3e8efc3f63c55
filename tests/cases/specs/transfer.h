/* A transfer that needs no network. */
#include <curl/curl.h>

static CURL *transfer(void) {
    CURL *easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_URL, "file:///dev/null");
    return easy;
}
