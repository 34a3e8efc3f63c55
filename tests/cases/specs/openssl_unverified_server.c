// A client writes with the default of no verification.
// spec: openssl
// link: -lssl -lcrypto
// expect: none
// warnings: openssl_unverified_server
#include "case.h"
#include "client.h"
int main(void) { SSL *ssl = client(SSL_VERIFY_NONE); SSL_write(ssl, "secret", 6); SSL_free(ssl); }
