"""Prints what the official reader finds in a recording, as JSON."""

import json
import sys

from mcap.reader import NonSeekingReader, SeekingReader

with open(sys.argv[1], "rb") as file:
    streamed = [m.data for _, _, m in NonSeekingReader(file, validate_crcs=True).iter_messages(log_time_order=False)]
    file.seek(0)
    reader = SeekingReader(file, validate_crcs=True)
    indexed = list(reader.iter_messages())
    summary = reader.get_summary()
    assert summary and summary.statistics and summary.chunk_indexes
    assert summary.statistics.message_count == len(indexed)
    assert streamed == [m.data for _, _, m in indexed]
    assert [m.name for m in reader.iter_metadata()] == ["carctl", "carctl.end"]

topics = {}
for schema, channel, message in indexed:
    described = schema and json.loads(schema.data)
    entry = topics.setdefault(channel.topic, {"name": schema and schema.name, "schema": described, "bodies": []})
    entry["bodies"].append(json.loads(message.data))
json.dump(topics, sys.stdout)
