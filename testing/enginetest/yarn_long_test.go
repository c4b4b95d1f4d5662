//go:build linux && long

package enginetest_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/base/maven"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/testing/enginetest"
	"github.com/gradbeam/gradbeam/testing/hivetest"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

func hadoopXML(settings map[string]string) []byte {
	text := "<configuration>\n"
	for name, value := range settings {
		text += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>\n", name, value)
	}
	return []byte(text + "</configuration>\n")
}

// yarnExtras returns the folder of the jars that YARN's servers need beside those of HDFS.
func yarnExtras(t *testing.T) string {
	const pom = `<project><modelVersion>4.0.0</modelVersion><groupId>gradbeam</groupId><artifactId>yarn</artifactId><version>1</version>
<dependencies>
<dependency><groupId>ch.qos.reload4j</groupId><artifactId>reload4j</artifactId><version>1.2.22</version></dependency>
<dependency><groupId>org.bouncycastle</groupId><artifactId>bcpkix-jdk18on</artifactId><version>1.82</version></dependency>
</dependencies></project>`
	folder, err := maven.Fetch(t.Context(), "yarn-extras", []byte(pom), t.Output())
	check(t, err)
	return folder
}

// startYARN starts a ResourceManager with the queue ml, and three NodeManagers, beside the HDFS in HADOOP_CONF_DIR.
// Where that has Kerberos, the hosts get the services' keytab but not the user's.
func startYARN(t *testing.T) (nodes []*host) {
	const principal, queues = "yarn/gateway@EXAMPLE.COM", "yarn.scheduler.capacity."
	dir := os.Getenv("HADOOP_CONF_DIR")
	hdfsSite, err := os.ReadFile(dir + "/hdfs-site.xml")
	check(t, err)
	files := map[string][]byte{
		"/conf/core-site.xml": hdfsSite,
		"/conf/hdfs-site.xml": hdfsSite,
		"/conf/capacity-scheduler.xml": hadoopXML(map[string]string{
			queues + "root.queues": "ml", queues + "root.ml.capacity": "100", queues + "maximum-am-resource-percent": "1",
		}),
		"/conf/yarn-site.xml": hadoopXML(map[string]string{
			"yarn.resourcemanager.hostname": "master", "yarn.nm.liveness-monitor.expiry-interval-ms": "45000",
			"yarn.resourcemanager.principal": principal, "yarn.resourcemanager.keytab": "/conf/hdfs.keytab",
			"yarn.nodemanager.principal": principal, "yarn.nodemanager.keytab": "/conf/hdfs.keytab",
			"yarn.nodemanager.resource.memory-mb": "10240", "yarn.nodemanager.vmem-check-enabled": "false",
			"yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": "100",
			"yarn.nodemanager.local-dirs": "/local", "yarn.nodemanager.log-dirs": "/logs",
			"yarn.nodemanager.admin-env": quickJava, "yarn.application.classpath": "/conf,/opt/hadoop/*",
		}),
	}
	check(t, os.WriteFile(dir+"/core-site.xml", hdfsSite, 0o600))
	check(t, os.WriteFile(dir+"/yarn-site.xml", files["/conf/yarn-site.xml"], 0o600))
	for _, name := range []string{"hdfs.keytab", "krb5.conf"} {
		files["/conf/"+name], _ = os.ReadFile(filepath.Join(dir, name)) // only with Kerberos
	}
	java, err := exec.LookPath("java")
	check(t, err)
	java, err = filepath.EvalSymlinks(java)
	check(t, err)
	start := func(name, class string) *host {
		return startHost(t, name, machine{
			software: map[string]string{"hadoop": storetest.HadoopJars(t), "extras": yarnExtras(t)}, files: files,
			env: []string{"JAVA_HOME=" + filepath.Dir(filepath.Dir(java)), "HADOOP_CONF_DIR=/conf"},
			command: "java -Xmx1g --add-opens=java.base/java.lang=ALL-UNNAMED -Djava.security.krb5.conf=/conf/krb5.conf " +
				"-cp '/conf:/opt/hadoop/*:/opt/extras/*' org.apache.hadoop.yarn.server." + class,
		})
	}
	manager := start("master", "resourcemanager.ResourceManager")
	manager.await(t, "Transitioned to active state", 1)
	for _, name := range hostNames[2:] {
		nodes = append(nodes, start(name, "nodemanager.NodeManager"))
	}
	manager.await(t, "registered with capability", len(nodes))
	for _, node := range nodes {
		t.Cleanup(func() { showContainerLogs(t, node) })
	}
	return nodes
}

func showContainerLogs(t *testing.T, node *host) {
	logs, _ := filepath.Glob(node.root + "/logs/*/*/*") // the pattern is sound
	for _, path := range logs {
		if text, _ := os.ReadFile(path); t.Failed() && len(text) > 0 && (strings.HasSuffix(path, "err") || strings.HasSuffix(path, ".log")) {
			t.Logf("the end of %s on %s:\n%s", strings.TrimPrefix(path, node.root), node.name, text[max(0, len(text)-3000):])
		}
	}
}

func (d distribution) fetchForYARN(t *testing.T) {
	d.fetch(t, true)
	yarnExtras(t)
}

func (d distribution) onYARN() runners.Options {
	o := d.options("yarn")
	o.Parallelism, o.Engine["queue"] = 3, "ml"
	return o
}

// unfinishedApplications asks the ResourceManager. Its metrics would count one that has unregistered as running for a while.
func unfinishedApplications(t *testing.T) (n int) {
	response, err := http.Get("http://master:8088/ws/v1/cluster/apps?user.name=tester")
	check(t, err)
	defer response.Body.Close()
	var all struct {
		Apps struct{ App []struct{ State string } }
	}
	if check(t, json.NewDecoder(response.Body).Decode(&all)); len(all.Apps.App) == 0 {
		t.Error("YARN has seen no application")
	}
	for _, app := range all.Apps.App {
		if !slices.Contains([]string{"FINISHED", "FAILED", "KILLED"}, app.State) {
			n++
		}
	}
	return n
}

func wantNothingLeft(t *testing.T, nodes []*host) {
	t.Helper()
	if n := unfinishedApplications(t); n > 0 {
		t.Errorf("%d applications are left", n)
	}
	check(t, storage.Walk(t.Context(), "hdfs:///user/tester", func(f storage.File) {
		if strings.Contains(f.Path, "/gradbeam-") || !strings.HasSuffix(f.Path, ".jar") && !strings.HasSuffix(f.Path, "/spark.zip") {
			t.Errorf("%s is still staged", f.Path)
		}
	}))
	for _, node := range nodes {
		eventually(t, "no container is left on "+node.name, func() bool {
			folders, _ := filepath.Glob(node.root + "/local/usercache/*/appcache/*")
			return len(node.running("container_"))+len(node.running("--provision_endpoint"))+len(folders) == 0
		})
	}
}

func TestOnYARN(t *testing.T) {
	for _, d := range []distribution{spark, flink} {
		t.Run(d.runner, func(t *testing.T) {
			onGateway(t, func() { d.fetchForYARN(t) }, func() {
				hdfs := storetest.StartHDFS(t, storetest.OnNetwork("gateway"))
				checkJobsOnYARN(t, d.onYARN(), hdfs.Root, startYARN(t))
			})
		})
	}
}

// checkJobsOnYARN loses a node in the middle of training.
func checkJobsOnYARN(t *testing.T, o runners.Options, root string, nodes []*host) {
	checkAllreduce(t, o, root, len(nodes))
	s := newSite(t, o, root)
	s.trainThrough(func() {
		i := slices.IndexFunc(nodes, func(node *host) bool { return len(node.running("--provision_endpoint")) > 0 })
		if i < 0 {
			t.Error("no node has a worker")
			return
		}
		nodes[i].kill()
		nodes = slices.Concat(nodes[:i], nodes[i+1:])
	})
	if s.said("Staging") {
		t.Error("a second run has staged files again")
	}
	s.matches(evaluate, predict)
	wantNothingLeft(t, nodes)
}

func init() { beam.RegisterFunction(readFile) }

func readFile(ctx context.Context, path string) error {
	_, err := storage.ReadFile(ctx, path)
	return err
}

func TestOnYARNWithKerberosAndAMetastore(t *testing.T) {
	for _, d := range []distribution{spark, flink} {
		t.Run(d.runner, func(t *testing.T) {
			onGateway(t, func() {
				d.fetchForYARN(t)
				buildCommand(t)
				t.Run("fetch", func(t *testing.T) { hivetest.Start(t) })
			}, func() {
				hdfs := storetest.StartHDFS(t, storetest.OnNetwork("gateway"), storetest.Kerberos())
				nodes := startYARN(t)
				passed := t.Run("command", func(t *testing.T) {
					table, out := digitsTable(t, hdfs.Root), hdfs.Root+"/digits-run"
					cluster := []string{"--runner", d.runner, "--master", "yarn", "--queue", "ml", "--set=platform.engine.class_archive=false"}
					checkCommand(t, table, out, cluster...)
					if said := gradbeam(t, slices.Concat([]string{"doctor", "--data", table, "--out", out}, cluster)...); !regexp.MustCompile(`host\d`).MatchString(said) {
						t.Error("doctor names no node")
					}
					wantNothingLeft(t, nodes)
					wantNoKeytab(t, nodes)
				})
				if passed {
					checkJobsOnYARN(t, d.onYARN(), hdfs.Root, nodes)
					checkTokensAreRenewed(t, d.onYARN(), hdfs.Root)
				}
			})
		})
	}
}

// digitsTable returns its address. Only the gateway reaches its metastore.
func digitsTable(t *testing.T, root string) string {
	digits, err := os.ReadFile("../../examples/digits.csv")
	check(t, err)
	header, rows, _ := strings.Cut(string(digits), "\n")
	table := hivetest.Table{Name: "digits", Storage: hivetest.Storage{
		Location: root + "/digits", Format: hivetest.Text, Settings: map[string]string{"field.delim": ","},
	}}
	for name := range strings.SplitSeq(header, ",") {
		table.Columns = append(table.Columns, name+" int")
	}
	check(t, storage.WriteFile(t.Context(), root+"/digits/0", []byte(rows)))
	return hivetest.Start(t, hivetest.Kerberos("authentication")).CreateTable(table)
}

// checkTokensAreRenewed has new workers log in with a token that would have expired by itself.
func checkTokensAreRenewed(t *testing.T, o runners.Options, root string) {
	t.Run("renewal", func(t *testing.T) {
		o.Parallelism, o.Log = 1, t.Output()
		r := enginetest.Open(t, o)
		time.Sleep(storetest.TokenLife + 10*time.Second)
		p, s := beam.NewPipelineWithRoot()
		beam.ParDo0(s, readFile, beam.Create(s, root+"/digits/0"))
		check(t, r.Run(t.Context(), p))
	})
}

func wantNoKeytab(t *testing.T, nodes []*host) {
	for _, node := range nodes {
		check(t, filepath.WalkDir(node.root, func(path string, _ fs.DirEntry, _ error) error {
			if strings.HasSuffix(path, "tester.keytab") {
				t.Errorf("the user's keytab has reached %s", path)
			}
			return nil
		}))
	}
}
