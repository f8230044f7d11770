package elb_test

import (
	"github.com/interlock/interlock/elb"
)

func signIn() elb.OIDC {
	return elb.OIDC{
		Issuer: "https://id.example", AuthorizationEndpoint: "https://id.example/authorize", TokenEndpoint: "https://id.example/token",
		UserInfoEndpoint: "https://id.example/me", ClientID: "shop", ClientSecret: "login",
	}
}

func userPool() elb.Cognito {
	return elb.Cognito{UserPoolARN: "arn:aws:cognito-idp:us-east-1:123456789012:userpool/us-east-1_shop", ClientID: "shop", Domain: "shop"}
}

func tokens(claims ...elb.Claim) elb.JWT {
	return elb.JWT{Issuer: "https://id.example", JWKSEndpoint: "https://id.example/keys", Claims: claims}
}
