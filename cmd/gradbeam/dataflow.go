package main

// addDataflow adds a flag for each engine option that most Dataflow jobs set.
func (f *jobFlags) addDataflow() {
	f.text("project", "platform.engine.project", "Dataflow: the project's `ID`")
	f.text("region", "platform.engine.region", "Dataflow: the `REGION`, such as europe-west1")
	f.text("staging", "platform.engine.staging", "Dataflow: a gs:// `DIR` for the program and its graphs")
	f.text("machine-type", "platform.engine.machine_type", "Dataflow: the workers' machine `TYPE`")
	f.text("accelerator", "platform.engine.accelerator", "Dataflow: the workers' accelerator, as a `SPEC` of worker_accelerator")
}
