package flink

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"software.sslmate.com/src/go-pkcs12"
)

// A key is Flink's only means of authentication: TLS, with a certificate at both ends.
type key struct {
	store    []byte // holds the key and its certificate, which Java then also takes for the only one to trust
	password string
}

// The settings that have Flink's REST port, and all its others, ask for a key.
const (
	lockRest     = "security.ssl.rest.enabled: true\nsecurity.ssl.rest.authentication-enabled: true\n"
	lockInternal = "security.ssl.internal.enabled: true\n"
)

const keyConfig = `security.ssl.protocol: TLSv1.3
security.ssl.algorithms: TLS_AES_128_GCM_SHA256
security.ssl.keystore: %[1]q
security.ssl.truststore: %[1]q
security.ssl.keystore-password: %[2]q
security.ssl.truststore-password: %[2]q
security.ssl.key-password: %[2]q
`

// configure returns what writes k, and Flink's settings with it, to a JVM's private folder.
func (k key) configure(settings string) func(dir string) error {
	return func(dir string) error {
		path := filepath.Join(dir, "key.p12")
		config := settings + fmt.Sprintf(keyConfig, path, k.password)
		return errors.Join(
			os.WriteFile(path, k.store, 0o600),
			os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(config), 0o600))
	}
}

func newKey() (key, error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return key{}, err
	}
	// The key goes with its JVMs, so the dates only have to bear a wrong clock.
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "gradbeam"}, NotBefore: time.Unix(0, 0), NotAfter: time.Now().AddDate(100, 0, 0),
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return key{}, err
	}
	certificate, err := x509.ParseCertificate(signed)
	if err != nil {
		return key{}, err
	}
	password := rand.Text()
	store, err := pkcs12.Modern2023.Encode(private, certificate, nil, password)
	return key{store, password}, err
}

const trustConfig = `security.ssl.rest.enabled: true
security.ssl.protocol: TLSv1.3,TLSv1.2
security.ssl.algorithms: %[1]s
security.ssl.rest.truststore: %[2]q
security.ssl.rest.truststore-password: %[3]q
`

var javaCiphers = []string{
	"TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
	"TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384", "TLS_RSA_WITH_AES_128_CBC_SHA",
}

// configure returns what writes these settings, and those with which Flink's client reaches r. That
// client checks no host name, so it trusts only the certificate that has been checked here.
func (r *rest) configure(settings string) func(dir string) error {
	return func(dir string) error {
		config := settings + fmt.Sprintf("rest.path: %q\n", r.Path)
		if r.certificate != nil {
			path, password := filepath.Join(dir, "trust.p12"), rand.Text()
			store, err := pkcs12.Modern2023.EncodeTrustStore([]*x509.Certificate{r.certificate}, password)
			if err := errors.Join(err, os.WriteFile(path, store, 0o600)); err != nil {
				return err
			}
			config += fmt.Sprintf(trustConfig, strings.Join(javaCiphers, ","), path, password)
		}
		return os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(config), 0o600)
	}
}
