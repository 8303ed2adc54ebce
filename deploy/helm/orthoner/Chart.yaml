apiVersion: v2
name: orthoner
description: Named-entity recognition for Kafka streams
version: 0.3.0
appVersion: "0.2.0"
kubeVersion: ">=1.25.0-0"
