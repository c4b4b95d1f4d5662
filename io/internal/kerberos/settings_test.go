package kerberos

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSettingsAsRedHatLaysThemOut(t *testing.T) {
	for name, ending := range map[string]string{"LF": "\n", "CRLF": "\r\n"} {
		dir := t.TempDir()
		for file, text := range map[string]string{
			"krb5.conf": "# comment\nincludedir DIR\ninclude DIR/krb5.conf\n[logging]\n default = FILE:/var/log/k.log\n[libdefaults]\n" +
				" dns_canonicalize_hostname = fallback\n qualify_shortname = \"\"\n default_realm = LATE.TEST\n" +
				" LATE.TEST = {\n  forwardable = true\n }\n default_ccache_name = KEYRING:persistent:%{uid}\n" +
				"[realms]\n LATE.TEST = {\n  kdc = late\n }\n[domain_realm]\n# .example.com = EXAMPLE.COM",
			"corp":        "[libdefaults]\n default_realm = CORP.TEST\n[realms]\n CORP.TEST = {\n  kdc = one:750\n }\n",
			"corp.rpmnew": "[realms]\n OLD.TEST = {\n  kdc = old\n }\n",
		} {
			text = strings.NewReplacer("DIR", dir, "\n", ending).Replace(text)
			if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		s, err := loadSettings(dir + "/absent:" + dir + "/krb5.conf")
		if err != nil {
			t.Fatal(name, err)
		}
		got := fmt.Sprint(s.LibDefaults.DefaultRealm, " ", s.LibDefaults.DNSLookupKDC, s.LibDefaults.Forwardable)
		for _, realm := range s.Realms {
			got += fmt.Sprint(" ", realm.Realm, realm.KDC)
		}
		if want := "CORP.TEST true false CORP.TEST[one:750] LATE.TEST[late:88]"; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	if _, err := loadSettings(filepath.Join(t.TempDir(), "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("no file gave %v", err)
	}
}
