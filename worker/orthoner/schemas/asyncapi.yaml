asyncapi: 3.0.0
info:
  title: orthoner worker
  version: "1"
  description: Reads documents, and publishes a result or a dead letter for each.
defaultContentType: application/json
channels:
  input:
    address: documents
    description: The topics given as --input.
    messages:
      document:
        payload: {$ref: ./document.schema.json}
  output:
    address: entities
    description: The topic given as --output. A result keeps its input's key and headers, unless they are dropped or redacted. With --emit record the payload is the cleaned input, and three headers give its place, as on a dead letter.
    messages:
      result:
        payload: {$ref: ./result.schema.json}
  deadLetter:
    address: failed
    description: The topic given as --dead-letter.
    messages:
      deadLetter:
        contentType: application/octet-stream
        description: The original key, value and headers, unless they are dropped or redacted, and these headers too.
        headers:
          type: object
          required: [orthoner-error, orthoner-detail, orthoner-topic, orthoner-partition, orthoner-offset]
          properties:
            orthoner-error:
              enum:
                - invalid_encoding
                - invalid_json
                - invalid_document
                - unsupported_language
                - input_too_large
                - result_too_large
                - processing_failed
            orthoner-detail: {type: string, description: The cause and the remedy.}
            orthoner-topic: {type: string}
            orthoner-partition: {type: string, pattern: "^[0-9]+$"}
            orthoner-offset: {type: string, pattern: "^[0-9]+$"}
            orthoner-timestamp: {type: string, description: "The original's, in ms. It comes with either of the next two."}
            orthoner-truncated: {const: "true", description: The value was too big or is dropped.}
            orthoner-redacted: {const: "true", description: The key or the headers are not the original's.}
operations:
  receiveDocument:
    action: receive
    channel: {$ref: "#/channels/input"}
  sendResult:
    action: send
    channel: {$ref: "#/channels/output"}
  sendDeadLetter:
    action: send
    channel: {$ref: "#/channels/deadLetter"}
