// Package kerberos logs in to a Kerberos realm, for HDFS and for Hive's metastore.
package kerberos

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	krb "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

// KeytabVariable names the variable that holds a keytab's path.
const KeytabVariable = "KRB5_CLIENT_KTNAME"

// Login logs in as MIT Kerberos's variables say: from a keytab, or else from kinit's tickets.
func Login() (*krb.Client, error) {
	settings, err := config.Load(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if settings == nil { // with settings, the error is only about directives that were ignored
		return nil, err
	}
	if path := os.Getenv(KeytabVariable); path != "" {
		return loginWithKeytab(strings.TrimPrefix(path, "FILE:"), settings)
	}
	path := cmp.Or(os.Getenv("KRB5CCNAME"), fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid()))
	tickets, err := credentials.LoadCCache(strings.TrimPrefix(path, "FILE:"))
	if err != nil {
		return nil, err
	}
	return krb.NewFromCCache(tickets, settings, krb.DisablePAFXFAST(true))
}

// loginWithKeytab logs in as the keytab's first principal. The client renews its own tickets.
func loginWithKeytab(path string, settings *config.Config) (*krb.Client, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	keys := keytab.New()
	// The library's errors quote the file's bytes, which are secret.
	if keys.Unmarshal(data) != nil || len(keys.Entries) == 0 {
		return nil, fmt.Errorf("%s is not a keytab, or holds no keys", path)
	}
	principal := keys.Entries[0].Principal
	// Active Directory refuses FAST negotiation.
	client := krb.NewWithKeytab(strings.Join(principal.Components, "/"), principal.Realm, keys, settings, krb.DisablePAFXFAST(true))
	return client, client.Login()
}
