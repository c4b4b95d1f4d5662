package storage

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
)

func TestNamenodes(t *testing.T) {
	conf := hadoopconf.HadoopConf{
		"fs.defaultFS":                     "hdfs://main",
		"dfs.nameservices":                 "main,logs",
		"dfs.ha.namenodes.main":            "a, b",
		"dfs.namenode.rpc-address.main.a":  "one:9000",
		"dfs.namenode.rpc-address.main.b":  "two:9000",
		"dfs.namenode.rpc-address.logs":    "three",
		"dfs.namenode.rpc-address.other.a": "four:9000",
	}
	for host, want := range map[string]string{
		"": "one:9000 two:9000", "main": "one:9000 two:9000", "logs": "three:8020", "nn": "nn:8020", "nn:1": "nn:1", "[::1]": "[::1]:8020",
		"main:8020": "one:9000 two:9000",
	} {
		if got := strings.Join(namenodes(conf, host), " "); got != want {
			t.Errorf("namenodes(%q) = %s, want %s", host, got, want)
		}
	}
	if _, err := hdfsOptions(nil, ""); err == nil || !strings.Contains(err.Error(), "names no namenode") {
		t.Errorf("without a host or a configuration, got %v", err)
	}
}

func TestUmask(t *testing.T) {
	for text, want := range map[string]fs.FileMode{"": 0o022, "007": 0o007, "u=rwx,g=rx,o=": 0o027, "ug=rwx,o=r": 0o003} {
		if got := umaskOf(hadoopconf.HadoopConf{"fs.permissions.umask-mode": text}); got != want {
			t.Errorf("the umask %q was read as %o, want %o", text, got, want)
		}
	}
}

func TestATokenIsChosenByItsService(t *testing.T) {
	conf := hadoopconf.HadoopConf{"dfs.nameservices": "main", "dfs.namenode.rpc-address.main": "192.0.2.1:9000"}
	credentials := &hdfs.Credentials{Tokens: map[string]*hdfs.Token{
		"a": {Kind: hdfs.HDFSDelegationTokenKind, Service: "ha-hdfs:main"},
		"b": {Kind: hdfs.HDFSDelegationTokenKind, Service: "127.0.0.1:8020"},
		"c": {Kind: "YARN_AM_RM_TOKEN", Service: "192.0.2.2:8020"},
	}}
	for host, want := range map[string]string{"main": "ha-hdfs:main", "localhost": "127.0.0.1:8020", "192.0.2.2": ""} {
		if got := cmp.Or(tokenFor(credentials, conf, namenodes(conf, host)), &hdfs.Token{}).Service; got != want {
			t.Errorf("%s got the token of %q", host, got)
		}
	}
}

func TestYARNsTokenFileNeedNotHaveOneForHDFS(t *testing.T) {
	path := filepath.Join(t.TempDir(), "container_tokens")
	if err := os.WriteFile(path, []byte("HDTS\x00\x00\x00"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(tokenVariable, path)
	t.Setenv("HADOOP_USER_NAME", "ada")
	if options, err := hdfsOptions(nil, "nn"); err != nil || options.User != "ada" || options.Token != nil {
		t.Errorf("got %+v, %v", options, err)
	}
}

func TestAnHDFSClientIsReplacedWhenOldOrFailing(t *testing.T) {
	newClient := func() *hdfsClient { return &hdfsClient{defaults: hdfs.ServerDefaults{BlockSize: 1}} }
	for _, c := range []struct {
		age              time.Duration
		outcome, connect error
		replaced         bool
	}{
		{age: time.Minute},
		{age: time.Minute, outcome: fs.ErrNotExist},
		{age: 0, outcome: io.EOF},
		{age: time.Minute, outcome: io.EOF, replaced: true},
		{age: 2 * time.Hour, replaced: true},
		{age: 2 * time.Hour, connect: io.EOF},
	} {
		first := newClient()
		h := hdfsCluster{current: first, since: time.Now().Add(-c.age)}
		h.connect = func() (*hdfsClient, error) { return newClient(), c.connect }
		if err := h.with(func(*hdfsClient) error { return c.outcome }); (h.current != first) != c.replaced {
			t.Errorf("%+v: replaced is %v, with the error %v", c, !c.replaced, err)
		}
	}
}
