/* A TLS client whose server is two buffers in memory, and never answers. */
#include <openssl/ssl.h>

static SSL *client(int mode) {
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (mode != SSL_VERIFY_NONE) SSL_CTX_set_verify(context, mode, NULL);
    SSL *ssl = SSL_new(context);
    SSL_CTX_free(context);
    SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_connect_state(ssl);
    return ssl;
}
