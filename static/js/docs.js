// Without `validatorUrl: null`, Swagger UI would call out to the internet.
SwaggerUIBundle({ url: "/api/v1/openapi.json", dom_id: "#reference", validatorUrl: null });
