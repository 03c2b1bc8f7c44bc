"""Alerting: incident tracking, routing and an outbox for delivery."""
