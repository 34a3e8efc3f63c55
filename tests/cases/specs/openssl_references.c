// Connections with two references, and each way to ask for verification.
// spec: openssl
// link: -lssl -lcrypto
// expect: none
// warnings: none
#include "case.h"
#include "client.h"
static void use_and_free(SSL *ssl) { SSL_get_error(ssl, SSL_write(ssl, "x", 1)); SSL_free(ssl); }
int main(void) {
    SSL *ssl = client(SSL_VERIFY_PEER);
    SSL_up_ref(ssl);
    use_and_free(ssl);
    use_and_free(ssl);
    SSL_set_verify(ssl = client(SSL_VERIFY_NONE), SSL_VERIFY_PEER, NULL);
    use_and_free(SSL_dup(ssl));
    SSL_connect(ssl);
    use_and_free(SSL_dup(ssl));
    use_and_free(ssl);
    SSL_get_verify_result(ssl = client(SSL_VERIFY_NONE));
    use_and_free(ssl);
}
