# The driver: gradbeam, Java, and the jars of a job server for Flink and for Spark. The clusters need none of it.
# Build it from the repository's root:  docker build -f deploy/Dockerfile -t gradbeam .

FROM golang:1.26 AS program
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -o /gradbeam ./cmd/gradbeam

FROM maven:3.9-eclipse-temurin-17 AS jars
COPY runners/internal/flink/pom.xml flink.xml
COPY runners/internal/spark/pom.xml spark.xml
RUN sed -i s/FLINK_VERSION/1.20/ flink.xml \
 && for engine in flink spark; do \
      mvn --batch-mode --quiet --file $engine.xml dependency:copy-dependencies \
        -DincludeScope=runtime -Dmdep.prependGroupId=true -DoutputDirectory=/jars/$engine || exit; \
    done

FROM eclipse-temurin:17-jre
COPY --from=jars /jars /opt/gradbeam
COPY --from=program /gradbeam /usr/local/bin/gradbeam
# The users of the engines' images. A driver shares its run folder with workers that run as one of them.
RUN useradd --create-home --uid 9999 flink && useradd --create-home --uid 185 spark
USER flink
