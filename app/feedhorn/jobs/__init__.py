"""Durable jobs. A job runs the task code of a request, in steps that any job worker can take."""
