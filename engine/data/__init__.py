"""What all kinds of data share: decoding, samples, splits and preparation."""
