#include "api/access/certificate.h"

enum {
    MAX_PEM_BYTES = 4 << 20
};

static bool load_pem(api_buffer *pem, const char *path, const char *label, mu_error *error)
{
    if (!api_buffer_add_file(pem, path, MAX_PEM_BYTES, error))
        return false;
    if (strstr(pem->data, label) == NULL)
        return mu_fail(error, MU_INVALID_ARGUMENT, "%s: is not a PEM file with a line ending \"%s\"", path, label);
    return true;
}

bool api_certificate_load(api_certificate *certificate, const api_policy *policy, mu_error *error)
{
    if (policy->certificate_path == NULL && policy->key_path == NULL)
        return true;
    if (policy->certificate_path == NULL || policy->key_path == NULL)
        return mu_fail(error, MU_INVALID_ARGUMENT, "TLS needs both a certificate and its key");
    if (!load_pem(&certificate->chain, policy->certificate_path, "CERTIFICATE-----", error) ||
        !load_pem(&certificate->key, policy->key_path, "PRIVATE KEY-----", error))
        return false;
    if (strstr(certificate->key.data, "ENCRYPTED") != NULL)
        return mu_fail(error, MU_INVALID_ARGUMENT, "%s: has a passphrase; remove it with: openssl pkey -in KEY",
                       policy->key_path);
    return true;
}

void api_certificate_free(api_certificate *certificate)
{
    if (certificate->key.data != NULL)
        explicit_bzero(certificate->key.data, certificate->key.size);
    api_buffer_free(&certificate->chain);
    api_buffer_free(&certificate->key);
}

bool api_certificate_refused(const api_policy *policy, const char *purpose, mu_error *error)
{
    return mu_fail(error, MU_INVALID_ARGUMENT, "cannot serve %s over TLS: %s must be the RSA or ECDSA key of %s",
                   purpose, policy->key_path, policy->certificate_path);
}

bool api_authorities_load(api_buffer *pem, const char *path, mu_error *error)
{
    return load_pem(pem, path != NULL ? path : "/etc/ssl/certs/ca-certificates.crt", "CERTIFICATE-----", error);
}
