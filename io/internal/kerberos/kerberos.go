// Package kerberos logs in to a Kerberos realm, for HDFS and for Hive's metastore.
package kerberos

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	krb "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/credentials"

	"github.com/gradbeam/gradbeam/internal/base/hadoop"
)

// KeytabVariable names the variable that holds a keytab's path.
const KeytabVariable = hadoop.KeytabVariable

// Login logs in as MIT Kerberos's variables say: from a keytab, or else from kinit's tickets.
// With a keytab, the client renews its own tickets.
func Login() (*krb.Client, error) {
	settings, err := loadSettings(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err != nil {
		return nil, err
	}
	keytab, err := hadoop.FindKeytab()
	if err != nil {
		return nil, err
	}
	plain := krb.DisablePAFXFAST(true) // Active Directory refuses FAST negotiation
	if keytab != nil {
		client := krb.NewWithKeytab(keytab.Name, keytab.Realm, keytab.Keys, settings, plain)
		return client, client.Login()
	}
	path := cmp.Or(os.Getenv("KRB5CCNAME"), fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid()))
	tickets, err := credentials.LoadCCache(strings.TrimPrefix(path, "FILE:"))
	if err != nil {
		return nil, fmt.Errorf("%w; kinit writes a file only if KRB5CCNAME is FILE:PATH", err)
	}
	return krb.NewFromCCache(tickets, settings, plain)
}
