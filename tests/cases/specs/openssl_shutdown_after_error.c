// The server sends what is no TLS, and the client shuts down all the same.
// spec: openssl
// link: -lssl -lcrypto
// expect: none
// warnings: openssl_use_after_error
#include "case.h"
#include "client.h"
int main(void) {
    SSL *ssl = client(SSL_VERIFY_PEER);
    BIO_puts(SSL_get_rbio(ssl), "HTTP/1.1 400 Bad Request\r\n");
    if (SSL_get_error(ssl, SSL_connect(ssl)) == SSL_ERROR_SSL) SSL_shutdown(ssl);
    SSL_free(ssl);
}
