// Handles and lists come and go, alone and in a multi handle, and options are taken back.
// spec: curl
// link: -lcurl
// expect: none
// warnings: none
#include "case.h"
#include "transfer.h"
int main(void) {
    for (int round = 0; round < 3; round++) {
        CURL *easy = transfer();
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 1L);
        for (int i = 0; i < 3; i++) {
            struct curl_slist *headers = curl_slist_append(NULL, "Accept: text/plain");
            curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
            curl_easy_perform(easy);
            curl_slist_free_all(headers);
        }
        curl_easy_setopt(easy, CURLOPT_HTTPHEADER, NULL);
        CURLM *multi = curl_multi_init();
        curl_multi_add_handle(multi, easy);
        curl_multi_perform(multi, &(int){0});
        curl_multi_remove_handle(multi, easy);
        curl_multi_cleanup(multi);
        curl_easy_perform(easy);
        curl_easy_cleanup(curl_easy_duphandle(easy));
        curl_easy_cleanup(easy);
    }
}
