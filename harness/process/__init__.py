"""Launch, limit, confine, relay and reap. This layer reports facts and knows no verdict."""
