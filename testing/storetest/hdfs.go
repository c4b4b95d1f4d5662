package storetest

import (
	"bufio"
	_ "embed" // for the cluster's source and pom
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/internal/base/maven"
)

var (
	//go:embed hdfs-pom.xml
	hdfsPom []byte
	//go:embed Cluster.java
	clusterSource []byte
)

// answerTimeout leaves a JVM time to start on a busy machine.
const answerTimeout = 5 * time.Minute

// HDFS is Hadoop's MiniDFSCluster in a JVM of its own: an active and a standby
// namenode, and three datanodes. Files have three replicas and blocks of 1 MiB.
type HDFS struct {
	// Root is the hdfs:// path of an empty folder. The client's user, "tester",
	// may write there, and in its home folder.
	Root string

	t        testing.TB
	jvm      *exec.Cmd
	commands io.Writer
	answers  *bufio.Scanner
	logPath  string
}

type hdfsSettings struct {
	kerberos bool
	host     string
}

// An HDFSOption changes the cluster that StartHDFS starts.
type HDFSOption func(*hdfsSettings)

// Kerberos secures the cluster with a KDC of its own, and gives the client a keytab.
func Kerberos() HDFSOption { return func(s *hdfsSettings) { s.kerberos = true } }

// OnNetwork has the cluster listen on every interface, and go by the given host name.
// It is for a test that has a network namespace of its own.
func OnNetwork(host string) HDFSOption { return func(s *hdfsSettings) { s.host = host } }

// TokenLife is how long a delegation token lasts unless it is renewed.
const TokenLife = 2 * time.Minute

// HadoopJars returns the folder of the jars that HDFS runs from, which have YARN's servers too.
func HadoopJars(t testing.TB) string {
	t.Helper()
	jars, err := maven.Fetch(t.Context(), "hdfs", hdfsPom, t.Output())
	if err != nil {
		t.Fatal(err)
	}
	return jars
}

// StartHDFS starts a cluster that lasts until the test or its process ends.
// That needs a JDK of version 17 or later, and Maven the first time, so the
// test is skipped unless the variable GRADBEAM_ENGINES is set.
func StartHDFS(t testing.TB, opts ...HDFSOption) *HDFS {
	t.Helper()
	if os.Getenv("GRADBEAM_ENGINES") == "" {
		t.Skip("HDFS needs Java and Maven: set GRADBEAM_ENGINES=1 to run this test")
	}
	var settings hdfsSettings
	for _, opt := range opts {
		opt(&settings)
	}
	dir := t.TempDir()
	h := &HDFS{Root: "hdfs://minicluster/test", t: t, logPath: filepath.Join(dir, "cluster.log")}
	if err := h.start(dir, settings); err != nil {
		t.Fatalf("cannot start HDFS: %v", err)
	}
	h.await("start")
	t.Setenv("HADOOP_CONF_DIR", dir)
	t.Setenv("HADOOP_USER_NAME", "tester")
	t.Setenv("HADOOP_TOKEN_FILE_LOCATION", "")
	if settings.kerberos {
		t.Setenv("KRB5_CONFIG", filepath.Join(dir, "krb5.conf"))
		t.Setenv("KRB5_CLIENT_KTNAME", filepath.Join(dir, "tester.keytab"))
	}
	return h
}

func (h *HDFS) start(dir string, settings hdfsSettings) error {
	jars := HadoopJars(h.t)
	source := filepath.Join(dir, "Cluster.java")
	if err := os.WriteFile(source, clusterSource, 0o666); err != nil {
		return err
	}
	log, err := os.Create(h.logPath)
	if err != nil {
		return err
	}
	defer log.Close()

	h.jvm = exec.Command("java", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Djava.io.tmpdir="+dir, fmt.Sprint("-Dtoken.life=", TokenLife.Milliseconds()), "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
		"--add-opens=java.base/java.lang=ALL-UNNAMED", "--add-opens=java.security.jgss/sun.security.krb5=ALL-UNNAMED",
		"-cp", filepath.Join(jars, "*"), source, dir, strconv.FormatBool(settings.kerberos), settings.host)
	h.jvm.Dir, h.jvm.Stderr = dir, log
	h.jvm.Env = append(os.Environ(), "HADOOP_USER_NAME=hdfs", "HADOOP_TOKEN_FILE_LOCATION=", "NO_GCE_CHECK=true")
	if h.commands, err = h.jvm.StdinPipe(); err != nil {
		return err
	}
	answers, err := h.jvm.StdoutPipe()
	if err != nil {
		return err
	}
	h.answers = bufio.NewScanner(answers)
	if err := h.jvm.Start(); err != nil {
		return err
	}
	h.t.Cleanup(func() {
		h.kill()
		_ = h.jvm.Wait()
	})
	return nil
}

// KillDatanode stops one more datanode. As after a crash, the namenodes are not told.
func (h *HDFS) KillDatanode() {
	h.t.Helper()
	h.do("kill-datanode")
}

// FailOver makes the standby namenode the active one, and the active one the standby.
func (h *HDFS) FailOver() {
	h.t.Helper()
	h.do("fail-over")
}

func (h *HDFS) do(command string) {
	h.t.Helper()
	fmt.Fprintln(h.commands, command) // if the JVM is gone, await says why
	h.await(command)
}

func (h *HDFS) await(command string) {
	h.t.Helper()
	defer time.AfterFunc(answerTimeout, h.kill).Stop()
	for h.answers.Scan() {
		if h.answers.Text() == "done "+command {
			return
		}
	}
	log, _ := os.ReadFile(h.logPath)
	h.t.Fatalf("HDFS did not finish %q. The end of its log:\n%s", command, log[max(0, len(log)-4000):])
}

func (h *HDFS) kill() { _ = h.jvm.Process.Kill() }
