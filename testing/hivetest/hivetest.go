// Package hivetest starts a real Hive metastore on loopback, for tests.
package hivetest

import (
	"bufio"
	_ "embed" // for the metastore's source and pom
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/internal/base/maven"
)

var (
	//go:embed pom.xml
	pom []byte
	//go:embed Metastore.java
	source []byte
)

// answerTimeout leaves a JVM time to start on a busy machine.
const answerTimeout = 5 * time.Minute

// A Metastore is Hive's own, in a JVM, with its database in memory.
type Metastore struct {
	// Database is the hive:// path of the database "default".
	Database string

	t        testing.TB
	jvm      *exec.Cmd
	commands io.Writer
	answers  *bufio.Scanner
	logPath  string
	// protection is set for a metastore that wants Kerberos.
	protection string
}

// An Option changes the metastore that Start starts.
type Option func(*Metastore)

// Kerberos secures the metastore with the KDC of storetest.Kerberos, which must have been started, and
// sets HIVE_CONF_DIR. protection is authentication, integrity or privacy, as in hadoop.rpc.protection.
func Kerberos(protection string) Option { return func(m *Metastore) { m.protection = protection } }

// Start starts a metastore that lasts until the test or its process ends. For
// tables on HDFS, call storetest.StartHDFS first. It needs a JDK of version 17 or
// later, and Maven the first time, so the test is skipped unless the variable
// GRADBEAM_ENGINES is set.
func Start(t testing.TB, opts ...Option) *Metastore {
	t.Helper()
	if os.Getenv("GRADBEAM_ENGINES") == "" {
		t.Skip("Hive needs Java and Maven: set GRADBEAM_ENGINES=1 to run this test")
	}
	dir := t.TempDir()
	m := &Metastore{t: t, logPath: filepath.Join(dir, "metastore.log")}
	for _, opt := range opts {
		opt(m)
	}
	if err := m.start(dir); err != nil {
		t.Fatalf("cannot start the Hive metastore: %v", err)
	}
	m.await()
	return m
}

func (m *Metastore) settings(dir string) []byte {
	const classes = "org.apache.hadoop.hive.metastore."
	settings := map[string]string{
		"javax.jdo.option.ConnectionURL":                 "jdbc:derby:memory:metastore;create=true",
		"datanucleus.schema.autoCreateAll":               "true",
		"metastore.schema.verification":                  "false",
		"dfs.client.failover.proxy.provider.minicluster": "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider", // for storetest's HDFS
		"metastore.thrift.bind.host":                     "127.0.0.1",
		"metastore.server.min.threads":                   "4",
		"metastore.stats.autogather":                     "false",
		"metastore.warehouse.dir":                        "file://" + filepath.Join(dir, "warehouse"),
		"metastore.expression.proxy":                     classes + "DefaultPartitionExpressionProxy",
		"metastore.task.threads.always":                  classes + "events.EventCleanerTask",
	}
	if m.protection != "" {
		settings["metastore.sasl.enabled"] = "true"
		settings["metastore.kerberos.principal"] = "hdfs/localhost@EXAMPLE.COM"
		settings["metastore.kerberos.keytab.file"] = filepath.Join(os.Getenv("HADOOP_CONF_DIR"), "hdfs.keytab")
	}
	return configuration(settings)
}

func (m *Metastore) writeSettings(dir string) error {
	write := func(name string, xml []byte) error { return os.WriteFile(filepath.Join(dir, name), xml, 0o666) }
	if m.protection == "" {
		return write("metastore-site.xml", m.settings(dir))
	}
	m.t.Setenv("HIVE_CONF_DIR", dir)
	core := configuration(map[string]string{"hadoop.security.authentication": "kerberos", "hadoop.rpc.protection": m.protection})
	return errors.Join(write("metastore-site.xml", m.settings(dir)), write("hive-site.xml", m.settings(dir)), write("core-site.xml", core))
}

func configuration(settings map[string]string) []byte {
	var xml strings.Builder
	for key, value := range settings {
		fmt.Fprintf(&xml, "<property><name>%s</name><value>%s</value></property>\n", key, value)
	}
	return []byte("<configuration>\n" + xml.String() + "</configuration>\n")
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

func (m *Metastore) start(dir string) error {
	jars, err := maven.Fetch(m.t.Context(), "hive", pom, m.t.Output())
	if err != nil {
		return err
	}
	port, noPort := freePort()
	log, err := os.Create(m.logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	program := filepath.Join(dir, "Metastore.java")
	if err := errors.Join(noPort, os.WriteFile(program, source, 0o666), m.writeSettings(dir)); err != nil {
		return err
	}
	classPath := strings.Join([]string{dir, os.Getenv("HADOOP_CONF_DIR"), filepath.Join(jars, "*")}, string(filepath.ListSeparator))
	m.Database = "hive://127.0.0.1:" + port + "/default"
	m.jvm = exec.Command("java", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.io.tmpdir="+dir,
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "--add-opens=java.base/java.net=ALL-UNNAMED",
		"-Djava.security.krb5.conf="+os.Getenv("KRB5_CONFIG"), "-cp", classPath, program, port, m.protection)
	m.jvm.Dir, m.jvm.Stderr, m.jvm.Env = dir, log, append(os.Environ(), "NO_GCE_CHECK=true")
	commands, noInput := m.jvm.StdinPipe()
	answers, noOutput := m.jvm.StdoutPipe()
	if err := errors.Join(noInput, noOutput); err != nil {
		return err
	}
	m.commands, m.answers = commands, bufio.NewScanner(answers)
	if err := m.jvm.Start(); err != nil {
		return err
	}
	m.t.Cleanup(func() {
		_ = m.jvm.Process.Kill()
		_ = m.jvm.Wait()
	})
	return nil
}

func (m *Metastore) await() {
	m.t.Helper()
	defer time.AfterFunc(answerTimeout, func() { _ = m.jvm.Process.Kill() }).Stop()
	cause, failed := "", false
	for m.answers.Scan() {
		if cause, failed = strings.CutPrefix(m.answers.Text(), "failed "); failed {
			break
		}
		if m.answers.Text() == "done" {
			return
		}
	}
	if !failed {
		cause = "it stopped"
	}
	log, _ := os.ReadFile(m.logPath)
	m.t.Fatalf("the Hive metastore failed: %s\nThe end of its log:\n%s", cause, log[max(0, len(log)-4000):])
}
