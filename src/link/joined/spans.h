// Spans of PTX as the link's own texts.
#pragma once
#include "device/object.h"
#include "runtime/ptx/tokens.h"

static inline const char *text_of_span(Span span) { return copy_text(span.at, span_size(span)); }
static inline void put_span(Buffer *text, Span span) { put_bytes(text, bytes_of(span.at, span_size(span))); }
