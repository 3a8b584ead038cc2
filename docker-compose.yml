services:
  feedhorn:
    build: .
    ports:
      - "127.0.0.1:8000:8000" # the service has no authentication, so only this machine reaches it
    volumes:
      - data:/data
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    restart: unless-stopped

volumes:
  data:
