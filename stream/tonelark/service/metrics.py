"""What a worker tells Prometheus. No label holds a name."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self, worker: str) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(name, meaning, labels, "tonelark", registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, "tonelark", registry=registry)

        def seconds(name: str, meaning: str) -> Histogram:
            return Histogram(name, meaning, (), "tonelark", registry=registry, buckets=_BUCKETS)

        gauge("worker", "Which worker answered.", "name").labels(worker).set(1)
        self.streams = gauge("streams", "Streams that this worker has now.")
        self.viewers = gauge("viewers", "Connections to /v1/events.")
        self.closed = counter("streams_closed", "Streams let go, by outcome.", "outcome")
        self.refused = counter("streams_refused", "Streams turned away, by error code.", "code")
        self.events = counter("events", "Annotations stored and sent.")
        self.lag_seconds = gauge("lag_seconds", "Audio waiting in the stream furthest behind.")
        self.tick_seconds = seconds("tick_seconds", "From gathering audio to delivering events.")
        self.store_seconds = seconds("store_seconds", "A tick's transaction.")
        self.outbox = gauge("mqtt_outbox", "Messages waiting for the broker.")
        self.broker_connected = gauge("mqtt_connected", "1 while the broker is connected.")
        self.dropped = counter("dropped", "Stalled viewers and MQTT messages dropped.", "what")
        for what in ("viewer", "mqtt", "malformed"):
            self.dropped.labels(what)
