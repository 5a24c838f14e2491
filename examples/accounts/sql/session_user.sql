SELECT user
FROM sessions
WHERE token = ?1
  AND expires_at > ?2
  AND revoked = 0
