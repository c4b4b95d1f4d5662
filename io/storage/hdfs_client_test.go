package storage

import (
	"io/fs"
	"strings"
	"testing"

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
