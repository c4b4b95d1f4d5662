package storage_test

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"github.com/gradbeam/gradbeam/io/internal/kerberos"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

func TestHDFS(t *testing.T) {
	cluster := storetest.StartHDFS(t)
	t.Run("Contract", func(t *testing.T) { testContract(t, cluster.Root) })

	t.Run("DefaultFileSystem", func(t *testing.T) {
		put(t, cluster.Root, "default")
		wantContent(t, "hdfs:///test/default", []byte("default"))
	})

	t.Run("Errors", func(t *testing.T) {
		err := storage.WriteFile(t.Context(), "hdfs://minicluster/x", nil)
		wantError(t, err, fs.ErrPermission, "cannot write hdfs://minicluster/x: permission denied")
		put(t, cluster.Root, "file")
		err = storage.WriteFile(t.Context(), cluster.Root+"/file/x", nil)
		wantError(t, err, nil, "not a folder")
		_, err = storage.Stat(t.Context(), cluster.Root+"/file/x")
		wantError(t, err, nil, "not a folder")
	})

	t.Run("FailOver", func(t *testing.T) {
		testSurvives(t, storage.Join(cluster.Root, "failover"), cluster.FailOver)
	})

	t.Run("LostDatanode", func(t *testing.T) {
		testSurvives(t, storage.Join(cluster.Root, "lost"), cluster.KillDatanode)
		wantReplicas(t, "/test/lost/written", 3)
		testContract(t, storage.Join(cluster.Root, "degraded"))
	})
}

// wantReplicas checks how many replicas the namenode is to keep of a file.
func wantReplicas(t *testing.T, name string, want uint32) {
	t.Helper()
	client, err := hdfs.New("")
	check(t, err)
	defer func() { check(t, client.Close()) }()
	info, err := client.Stat(name)
	check(t, err)
	if got := info.Sys().(*hdfs.FileStatus).GetBlockReplication(); got != want {
		t.Errorf("%s is to have %d replicas, want %d", name, got, want)
	}
}

// testSurvives lets fault strike in the middle of a read and of a write.
func testSurvives(t *testing.T, dir string, fault func()) {
	r, data := openNoise(t, dir, 6<<20)
	var got bytes.Buffer
	_, err := io.CopyN(&got, r, 1_500_000)
	check(t, err)
	path := storage.Join(dir, "written")
	w := startWriting(t.Context(), t, path, string(data))

	fault()

	_, err = io.Copy(&got, r)
	check(t, err)
	if !bytes.Equal(got.Bytes(), data) {
		t.Error("the read gave other bytes")
	}
	check(t, w.Commit())
	wantContent(t, path, data)
	wantListing(t, dir, "noise", "written")
}

func TestHDFSWithKerberos(t *testing.T) {
	cluster := storetest.StartHDFS(t, storetest.Kerberos())
	t.Run("WithoutCredentials", func(t *testing.T) {
		t.Setenv("KRB5_CLIENT_KTNAME", "")
		t.Setenv("KRB5CCNAME", filepath.Join(t.TempDir(), "none"))
		_, err := storage.List(t.Context(), cluster.Root)
		wantError(t, err, fs.ErrPermission, "no Kerberos login", "kinit")
	})
	t.Run("DelegationToken", func(t *testing.T) {
		t.Setenv("HADOOP_TOKEN_FILE_LOCATION", tokenFile(t))
		t.Setenv("KRB5_CLIENT_KTNAME", "")
		t.Setenv("KRB5CCNAME", filepath.Join(t.TempDir(), "none"))
		t.Setenv("HADOOP_USER_NAME", "container") // for a client of its own
		path := storage.Join(cluster.Root, "by-token")
		err := storage.WriteFile(t.Context(), path, []byte("x"))
		text, unread := storage.ReadFile(t.Context(), path)
		if err := errors.Join(err, unread, storage.Remove(t.Context(), path)); err != nil || string(text) != "x" {
			t.Errorf("read %q, %v", text, err)
		}
	})
	t.Run("NotAKeytab", func(t *testing.T) {
		t.Setenv("KRB5_CLIENT_KTNAME", os.Getenv("KRB5_CONFIG"))
		_, err := storage.List(t.Context(), cluster.Root)
		wantError(t, err, fs.ErrPermission, "is not a keytab")
	})
	t.Run("Contract", func(t *testing.T) { testContract(t, cluster.Root) })
}

// tokenFile logs in with the keytab, and stores a delegation token as YARN does for a container.
func tokenFile(t *testing.T) string {
	t.Helper()
	conf, noConf := hadoopconf.LoadFromEnvironment()
	login, noLogin := kerberos.Login()
	if err := errors.Join(noConf, noLogin); err != nil {
		t.Fatal(err)
	}
	options := hdfs.ClientOptionsFromConf(conf)
	options.KerberosClient = login
	client, err := hdfs.NewClient(options)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = client.Close() }()
	token, err := client.GetDelegationToken("yarn")
	if err != nil {
		t.Fatal(err)
	}
	file := []byte("HDTS\x00\x01") // version 0, with one token
	service := []byte("ha-hdfs:minicluster")
	for _, field := range [][]byte{service, token.Identifier, token.Password, []byte(token.Kind), service} {
		file = append(append(file, byte(len(field))), field...)
	}
	path := filepath.Join(t.TempDir(), "container_tokens")
	if err := os.WriteFile(path, append(file, 0), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
