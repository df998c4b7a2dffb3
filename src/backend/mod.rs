//! Back ends: from the IR to a host's shader format.
