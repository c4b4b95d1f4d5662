package failure

import "testing"

func TestExplain(t *testing.T) {
	const fromWorker = "java.lang.RuntimeException: Error received from SDK harness for instruction 2: " +
		"process bundle failed for instruction 2 using plan 1-3 : while executing Process for Plan[1-3]:\n2: DataSink[]\n" +
		"\tcaused by:\nDoFn[UID:2, PID:e3, Name: main.f] failed:\nno such column\n(did you mean x?)\n" +
		"\tat org.apache.beam.Client$Observer.onNext(Client.java:160)\n\t... 3 more\n"
	const fromEngine = "org.apache.flink.JobExecutionException: Job execution failed.\n\tat a.B.c(B.java:1)\n" +
		"Caused by: java.lang.Exception: a task failed\n\tat a.B.d(B.java:2)\n" +
		"Caused by: java.io.IOException: Insufficient number of network buffers\n\tat a.B.e(B.java:3)\n"
	for _, c := range []struct {
		messages []string
		want     string
	}{
		{[]string{fromEngine, fromWorker}, "no such column\n(did you mean x?)"},
		{[]string{fromEngine}, "the job failed: Insufficient number of network buffers\n" +
			"(raise taskmanager.memory.network.min, or lower the engine option rounds_per_job)"},
		{[]string{"java.lang.StackOverflowError\n\tat a.B.c(B.java:1)"}, "the job failed: java.lang.StackOverflowError"},
		{[]string{"io.grpc.StatusRuntimeException: CANCELLED: client cancelled"},
			"a worker process ended in the middle of the job: it was killed, or ran out of memory (CANCELLED: client cancelled)"},
		{[]string{fromEngine + "Caused by: java.lang.ClassNotFoundException: org.apache.beam.A\n\tat a.B.f(B.java:4)\n"},
			"the job failed: the cluster lacks Beam's class org.apache.beam.A"},
		{nil, "the job failed and the engine gave no reason; see its log"},
	} {
		if got := Explain(c.messages...).Error(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
