package com.fasterxml.jackson.module.jaxb;

import com.fasterxml.jackson.databind.module.SimpleModule;

/**
 * Hides the module of this name that Hadoop puts on Flink's class path. Beam loads every module
 * that it finds, and that one does not fit the Jackson that a job carries.
 */
public class JaxbAnnotationModule extends SimpleModule {}
