package spark

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/gradbeam/gradbeam/runners/internal/engine"
	"github.com/gradbeam/gradbeam/runners/internal/jvm/helpers"
)

// SecretVariable holds the spark.authenticate.secret of a standalone cluster.
const SecretVariable = "GRADBEAM_SPARK_SECRET"

const (
	authenticate      = "spark.authenticate"
	secretSetting     = "spark.authenticate.secret"
	executorClassPath = "spark.executor.extraClassPath"
	driverHost        = "spark.driver.host"
)

// refuseSecret keeps the secret out of the engine's options, which are shown and stored with a run.
func refuseSecret(options engine.Options) error {
	if _, given := options[secretSetting]; given {
		return engine.Refusef("engine option %s would be stored where others can read it: put the secret in the variable %s", secretSetting, SecretVariable)
	}
	return nil
}

// guardPorts completes the user's settings, so that the driver's ports are on one
// interface and ask for a secret. Route is this machine's address as a standalone master sees it.
func (s settings) guardPorts(master, route string, notices io.Writer) {
	s.fallBack("spark.ui.enabled", false)
	if localMaster.MatchString(master) {
		s.fallBack(driverHost, "127.0.0.1")
	}
	if !strings.HasPrefix(master, "spark://") {
		s.fallBack(authenticate, true) // here Spark makes a secret for each application itself
		return
	}
	if cmp.Or(s["spark.driver.bindAddress"], os.Getenv("SPARK_LOCAL_IP"), os.Getenv("SPARK_LOCAL_HOSTNAME")) == "" {
		s.fallBack(driverHost, route)
	}
	if secret := os.Getenv(SecretVariable); secret != "" {
		s[authenticate], s[secretSetting] = "true", secret
	}
	if s[authenticate] != "true" {
		fmt.Fprintf(notices, "warning: Spark's driver ports are as open as the cluster's own: turn on %s there, and put its secret in %s\n", authenticate, SecretVariable)
	}
}

// guardExecutors has an installed Beam's services use private sockets, which takes the helpers on the executors' class path.
func (s settings) guardExecutors(ownWorkers bool, notices io.Writer) {
	if ownWorkers { // other workers need not share an executor's user and files
		s.prepend("spark.executor.defaultJavaOptions", helpers.SocketsFlag+"/tmp", " ")
	}
	if first, _, _ := strings.Cut(s[executorClassPath], ":"); filepath.Base(first) != helpers.Name {
		fmt.Fprintf(notices, "warning: Beam's services in the executors listen on all interfaces: put %s, from the fetched jars, first in %s\n", helpers.Name, executorClassPath)
	}
}
