//! The names of HTTP's common status codes, of which `Debug` prints only the number.

/// The constant of `http::StatusCode` that has this number.
pub fn constant(number: &str) -> Option<&'static str> {
    Some(match number {
        "200" => "OK",
        "201" => "CREATED",
        "202" => "ACCEPTED",
        "204" => "NO_CONTENT",
        "301" => "MOVED_PERMANENTLY",
        "302" => "FOUND",
        "303" => "SEE_OTHER",
        "304" => "NOT_MODIFIED",
        "307" => "TEMPORARY_REDIRECT",
        "308" => "PERMANENT_REDIRECT",
        "400" => "BAD_REQUEST",
        "401" => "UNAUTHORIZED",
        "402" => "PAYMENT_REQUIRED",
        "403" => "FORBIDDEN",
        "404" => "NOT_FOUND",
        "405" => "METHOD_NOT_ALLOWED",
        "409" => "CONFLICT",
        "410" => "GONE",
        "412" => "PRECONDITION_FAILED",
        "413" => "PAYLOAD_TOO_LARGE",
        "415" => "UNSUPPORTED_MEDIA_TYPE",
        "422" => "UNPROCESSABLE_ENTITY",
        "423" => "LOCKED",
        "429" => "TOO_MANY_REQUESTS",
        "500" => "INTERNAL_SERVER_ERROR",
        "501" => "NOT_IMPLEMENTED",
        "502" => "BAD_GATEWAY",
        "503" => "SERVICE_UNAVAILABLE",
        "504" => "GATEWAY_TIMEOUT",
        _ => return None,
    })
}
