#include "worker/process.h"

#include "common/rpc/address.h"
#include "skein/allocation_guard.h"

#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

void sk_process_tune(void) {
    sk_keep_free_pages();
    /* A limit on the size of files then fails a write, like a full disk, and does not end the process. */
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

char *sk_process_host_towards(const char *address, sk_error *error) {
    sk_address parsed;
    if (!sk_address_parse(&parsed, address, error))
        return NULL;
    sk_endpoints remote = sk_address_resolve(&parsed, false);
    if (remote.failure != 0) {
        sk_fail(error, SK_STATE_CONNECTION, "cannot resolve %s: %s", address, gai_strerror(remote.failure));
        return NULL;
    }
    sk_endpoint local = {0};
    socklen_t size = sizeof local;
    int probe = socket(remote.items[0].any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool found = (probe >= 0 && connect(probe, &remote.items[0].any, sk_endpoint_size(remote.items)) == 0 &&
                  getsockname(probe, &local.any, &size) == 0) ||
                 sk_fail_system(error, "cannot find a route to %s", address);
    if (probe >= 0)
        close(probe);
    if (!found)
        return NULL;
    char text[SK_ADDRESS_SIZE];
    sk_endpoint_format(&local, text);
    *strrchr(text, ':') = '\0';
    return sk_copy_text(text);
}
