schedule: "0 6 * * *"
