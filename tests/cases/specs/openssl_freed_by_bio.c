// A BIO frees its connection, and the program frees it again.
// spec: openssl
// link: -lssl -lcrypto
// expect: openssl_use_after_free
// warnings: none
#include "case.h"
#include "client.h"
int main(void) {
    SSL *ssl = client(SSL_VERIFY_PEER);
    BIO *bio = BIO_new(BIO_f_ssl());
    BIO_set_ssl(bio, ssl, BIO_CLOSE);
    BIO_free_all(bio);
    SSL_free(ssl);
}
