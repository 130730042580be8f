// Without `validatorUrl: null`, Swagger UI would call out to the internet.
SwaggerUIBundle({ url: "/api/v1/openapi.json", dom_id: "#reference", validatorUrl: null });

// It leaves the lists of a parameter's values without a name, which a screen reader needs.
const reference = document.getElementById("reference");
new MutationObserver(() => {
  for (const list of reference.querySelectorAll("[data-param-name] select:not([aria-label])")) {
    list.ariaLabel = list.closest("[data-param-name]").dataset.paramName;
  }
}).observe(reference, { childList: true, subtree: true });
