package hadoop

import (
	"fmt"
	"os"
	"strings"

	"github.com/jcmturner/gokrb5/v8/keytab"
)

// KeytabVariable is MIT Kerberos's for the path of a client's keytab.
const KeytabVariable = "KRB5_CLIENT_KTNAME"

// A Keytab holds a user's keys. Name and Realm are those of its first principal.
type Keytab struct {
	Path, Name, Realm string
	Keys              *keytab.Keytab
}

// FindKeytab reads the keytab that KeytabVariable names. It returns nil if that is not set.
func FindKeytab() (*Keytab, error) {
	path := strings.TrimPrefix(os.Getenv(KeytabVariable), "FILE:")
	if path == "" {
		return nil, nil
	}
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
	return &Keytab{path, strings.Join(principal.Components, "/"), principal.Realm, keys}, nil
}
