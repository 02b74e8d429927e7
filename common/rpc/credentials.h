/* TLS 1.3 whose pre-shared key comes from the cluster secret: each side proves that it has the secret. */
#ifndef SKEIN_COMMON_RPC_CREDENTIALS_H
#define SKEIN_COMMON_RPC_CREDENTIALS_H

#include "skein/rpc.h"

#include <openssl/ssl.h>

struct sk_credentials {
    SSL_CTX *tls; /* NULL without a secret */
    bool allow_insecure;
    unsigned char key[32];
};

#endif
